# One image for the operator and its drones.
FROM python:3.13-slim

ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore
WORKDIR /src

# The dependencies get a layer of their own, which a change to the source leaves alone.
COPY pyproject.toml constraints.txt ./
RUN python -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["project"]["dependencies"], sep="\n")' \
      > requirements.txt \
    && pip install -c constraints.txt -r requirements.txt \
    && useradd --uid 65532 --no-create-home --home-dir /tmp graphfarm \
    && mkdir /data

COPY README.md ./
COPY operator operator
COPY drone drone
COPY proto proto
RUN pip install --no-deps .

USER 65532
WORKDIR /tmp
CMD ["graphfarm", "--help"]
