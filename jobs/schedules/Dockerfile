# From the root of a clone: docker build --file jobs/schedules/Dockerfile --tag tokscan:local .
FROM python:3.11
COPY . /src
# KubeRay submits jobs through Ray's dashboard, which is in the `default` extra.
RUN pip install --no-cache-dir --constraint /src/constraints.txt /src "ray[default]"
