"""Speed and memory, each measured beside a peer or a limit in the same run."""
