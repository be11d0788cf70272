"""From texts to bags of word ids, and recognising repeats."""
