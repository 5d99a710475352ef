"""Running many shards: in processes or on a cluster, with a journal to resume from."""
