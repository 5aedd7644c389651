"""`python -m causal_asp` is the `causal-asp` command."""

from causal_asp.cli import main

if __name__ == "__main__":
    main()
