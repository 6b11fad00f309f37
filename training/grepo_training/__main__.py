"""`grepo-train` as a module, for `torchrun -m grepo_training`."""

from grepo_training.cli.train import main

if __name__ == "__main__":
    main()
