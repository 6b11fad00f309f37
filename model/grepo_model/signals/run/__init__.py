"""What a failure executed, as columns for the network that ranks runs. Each module is one kind."""
