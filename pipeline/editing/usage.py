"""The actions of `topicwire edit`, with their arguments and meanings. Importing this does not load numba."""

ACTIONS = {
    "name": ("ID TEXT", "Set a topic's label."),
    "pin": ("ID...", "Keep topics from retirement."),
    "hide": ("ID...", "Leave topics out of assignments."),
    "merge": ("ID INTO", "Retire ID, with INTO as its successor."),
    "block": ("WORD...", "Remove words from the model, and keep them out."),
    "unname": ("ID...", "Label topics from their headlines again."),
    "unpin": ("ID...", "Let topics retire again."),
    "unhide": ("ID...", "List topics in assignments again."),
    "unblock": ("WORD...", "Let words be learned again, from new articles."),
    "resize": ("COUNT", "Set how many topics can be live; the least active retire."),
    "inherit": ("OLD_STATE", "Take over another model's blocks, names, pins and hides."),
    "list": ("", "Show the names, pins and hides."),
}
