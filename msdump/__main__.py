from msdump._cli import main

main()
