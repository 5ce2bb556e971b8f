"""`python -m dl_split`."""

from dl_split.cli.main import main

if __name__ == "__main__":
    main()
