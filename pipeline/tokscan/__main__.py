from tokscan._cli import main

main()
