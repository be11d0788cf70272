"""The topic model on word ids: the tuned sREM kernel, its statistics, and the births of topics."""
