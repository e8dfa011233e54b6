"""How work runs: compiled loops, threads, forks, clusters, and the memory that they share."""
