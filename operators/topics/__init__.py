"""What people see of the topics: their ids, labels and history, and the edits made to them."""
