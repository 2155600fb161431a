import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

pytest_plugins = ["support.broker", "support.browser", "support.registry", "support.workers"]
