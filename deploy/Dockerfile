# From the repository's root: docker build -f deploy/Dockerfile .
FROM python:3.11-slim-bookworm

COPY . /src
# PyPI's torch carries CUDA's libraries, so one image serves with and without a GPU.
RUN pip install --no-cache-dir --constraint /src/constraints.txt '/src[postgres]' \
    && rm -rf /src \
    && useradd --uid 1000 --create-home litsift \
    && install -d -o litsift /data

USER litsift
ENV LITSIFT_HOME=/data
VOLUME /data
ENTRYPOINT ["litsift"]
CMD ["--help"]
