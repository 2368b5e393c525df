#!/usr/bin/env python
from automate.cli import main

if __name__ == "__main__":
    main()
