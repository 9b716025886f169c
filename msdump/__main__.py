import gc


def main() -> None:
    # Imports make many objects and little garbage. The collector starts again once the command is imported.
    gc.disable()
    from msdump import _cli

    _cli.main()


if __name__ == "__main__":
    main()
