"""`python -m fasthough` is the `fasthough` command."""

import sys

from fasthough.cli import main

if __name__ == "__main__":
    sys.exit(main())
