#!/usr/bin/env python
"""The same as the `eldfall` command."""

from eldfall.command import main

if __name__ == "__main__":
    main()
