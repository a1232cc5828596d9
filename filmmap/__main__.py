from filmmap.cli import main

main(prog_name="filmmap")
