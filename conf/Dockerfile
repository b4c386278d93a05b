# An image for Spark on Kubernetes. In a checkout, after `paraspark fetch models`:
#   docker build --file conf/Dockerfile --tag IMAGE .
FROM apache/spark:4.0.1-python3

USER root
# Spark's images have Python 3.10, which is too old. Its pyspark works with a newer one.
ENV UV_PYTHON_INSTALL_DIR=/opt/python VIRTUAL_ENV=/opt/venv
RUN pip3 install --no-cache-dir uv && uv venv --python 3.12 /opt/venv

COPY pyproject.toml README.md LICENSE constraints.txt requirements-own-spark.txt /source/
COPY paraspark /source/paraspark
COPY jobs /source/jobs
RUN uv pip install --no-cache --constraint /source/constraints.txt --requirement /source/requirements-own-spark.txt \
    && uv pip install --no-cache --no-deps /source \
    && rm -r /source
COPY --chown=spark models /models

ENV PYSPARK_PYTHON=/opt/venv/bin/python PYSPARK_DRIVER_PYTHON=/opt/venv/bin/python
# The user spark has no home.
ENV PARASPARK_HOME=/tmp/paraspark MPLCONFIGDIR=/tmp/matplotlib LC_ALL=C.UTF-8
USER spark
