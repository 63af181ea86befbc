from gnnsearch.cli import main

main()
