PYTHON ?= python3
# BigARTM and gensim have no builds for a recent Python.
PEERS_PYTHON ?= python3.11
BIN := .venv/bin

.PHONY: demo compiled test faults bench lint clean

demo: .venv/installed
	@$(BIN)/topicwire demo

# Once, rather than in each of the many processes that the tests and benchmarks start.
compiled: .venv/installed-dev
	$(BIN)/python -m compileall -q operators pipeline
	$(BIN)/python -c "from topicwire.operators.compilation import compile_kernels; compile_kernels()"

# The fault tests mostly wait, so more workers than cores pays.
test: compiled
	$(BIN)/pytest -n 4 --dist worksteal $(ARGS)

# The same faults at full length, with 200 kills and ten-minute outages. About an hour.
faults: compiled
	$(BIN)/pytest tests/service --long -rP $(ARGS)

# topicwire beside its peers, on files of articles: make bench CORPORA="reuters.jsonl.xz ap.jsonl.xz"
bench: compiled .venv-peers/installed
	$(BIN)/python -m benchmarks.grid $(CORPORA) --peers .venv-peers/bin/python $(ARGS)

# mypy needs the two folders under the names that they install as.
lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	@mkdir -p build/typecheck/topicwire && ln -sf $(CURDIR)/operators $(CURDIR)/pipeline build/typecheck/topicwire/
	MYPYPATH=build/typecheck $(BIN)/mypy -p topicwire.operators -p topicwire.pipeline -p benchmarks

clean:
	rm -rf .venv .venv-peers .services build dist *.egg-info

$(BIN)/pip:
	@$(PYTHON) -c "import sys; sys.version_info >= (3, 14) or sys.exit('topicwire needs Python 3.14 or newer: make PYTHON=python3.14')"
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[test,lint]"
	@touch $@ .venv/installed

.venv-peers/installed: benchmarks/grid/peers.txt
	$(PEERS_PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet --requirement benchmarks/grid/peers.txt
	@touch $@
