"""`python -m voxpost` is the `voxpost` command."""

from voxpost.cli.main import main

raise SystemExit(main())
