"""What the four packages share: saved files, threads, and how kernels are compiled."""
