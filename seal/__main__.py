from seal.headless.main import main

main()
