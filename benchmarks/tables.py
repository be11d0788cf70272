"""Markdown tables, printed a row at a time, since a row may take minutes to measure."""


def print_header(*headings: str, text_columns: int = 1) -> None:
    """The columns after the first `text_columns` hold numbers."""
    print_row(*headings)
    print_row(*("---" if column < text_columns else "---:" for column in range(len(headings))))


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
