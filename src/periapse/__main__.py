from periapse.cli import main

main()
