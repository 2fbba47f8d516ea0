"""A module that is being imported can wait for a thread that imports another."""
import _threaded

print(_threaded.worker.is_alive())
