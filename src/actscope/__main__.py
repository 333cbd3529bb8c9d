"""`python -m actscope`"""

from actscope.cli import main

main()
