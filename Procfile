redis: litsift redis
ingest: litsift worker --queues ingest --concurrency 1
score: litsift worker --queues score
serve: litsift serve
