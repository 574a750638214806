"""`python -m voxpost_tools` is the `voxpost-tools` command."""

from voxpost_tools.main import main

raise SystemExit(main())
