from callgauge.cli import main

main()
