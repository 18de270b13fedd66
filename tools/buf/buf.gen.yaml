# Run from this folder by `go generate ./internal/hadoop/pb`.
version: v2
inputs:
  - directory: ../../proto
plugins:
  - local: [go, tool, protoc-gen-go]
    out: ../..
    opt: [module=bobbin]
