PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint requirements.txt

# Some images set this. Each of the many processes that tests start would compile the source anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo kernels test test-kafka kafka lint bench

demo: $(VENV)/.product  ## Run a simulated month and write its report.
	$(BIN)/stream-gmm demo

kernels: $(VENV)/.test  ## Fill Numba's cache once, or each test process would compile for itself.
	$(BIN)/stream-gmm demo --report /dev/null >/dev/null

test: kernels  ## Most tests wait on other processes, so there are more workers than cores.
	$(BIN)/pytest --numprocesses 3 --dist worksteal

test-kafka: kernels kafka  ## The broker tests on Apache Kafka. It needs Java 17 and Maven.
	$(BIN)/pytest --apache-kafka --numprocesses 4 --dist loadgroup \
		tests/kafka tests/consumers/daemon tests/consumers/kafka

kafka: .cache/kafka/.fetched  ## Fetch Apache Kafka's jars.

.cache/kafka/.fetched: tests/kafka/pom.xml
	rm -rf $(@D)
	mvn --batch-mode --quiet --file $< dependency:copy-dependencies -DoutputDirectory=$(abspath $(@D))
	@touch $@

lint: $(VENV)/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

bench: $(VENV)/.bench $(VENV)/.quix kafka  ## Measure each path's speed beside its baseline.
	$(BIN)/python -m benchmarks.replay
	$(BIN)/python -m benchmarks.decoding
	$(BIN)/python -m benchmarks.kafka --quix $(abspath $(VENV))/quix/bin/python
	$(BIN)/python -m benchmarks.kafka_latency
	$(BIN)/python -m benchmarks.schemas
	$(BIN)/python -m benchmarks.mixture
	$(BIN)/python -m benchmarks.monitoring
	$(BIN)/python -m benchmarks.console
	$(BIN)/python -m benchmarks.scaling
	$(BIN)/python -m benchmarks.snapshots
	$(BIN)/python -m benchmarks.soak

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.product: pyproject.toml requirements.txt | $(BIN)/python
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.test $(VENV)/.bench: $(VENV)/.%: pyproject.toml requirements.txt | $(BIN)/python
	$(INSTALL) --editable '.[$*]'
	@touch $@ $(VENV)/.product

# Quix Streams needs an older confluent-kafka, so it has an environment of its own.
$(VENV)/.quix: | $(BIN)/python
	$(PYTHON) -m venv $(VENV)/quix
	$(VENV)/quix/bin/python -m pip install --quiet quixstreams==3.28.1
	@touch $@
