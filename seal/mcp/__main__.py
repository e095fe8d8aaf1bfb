import sys

from seal.mcp.cli import main

sys.exit(main(sys.argv[1:]))
