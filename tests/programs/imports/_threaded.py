import threading


def work():
    import _shapes.lazy


worker = threading.Thread(target=work)
worker.start()
worker.join()
