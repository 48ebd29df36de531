"""`python -m rparity`."""

from rparity.cli.main import main

main()
