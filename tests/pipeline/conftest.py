import json

import pytest

from topicwire.pipeline.demo.sample import generate_articles


@pytest.fixture
def articles():
    return list(generate_articles(300))


@pytest.fixture
def write(tmp_path):
    def write_file(name, articles):
        (tmp_path / name).write_text("".join(json.dumps(article) + "\n" for article in articles))
        return tmp_path / name

    return write_file
