"""Trains a small multi-layer perceptron on spirals, with lists of lists for matrices."""
import math
import random


def dot(a, b):
    return sum(x * y for x, y in zip(a, b))


class Layer:
    def __init__(self, inputs, outputs):
        self.weights = [[random.gauss(0, 1 / math.sqrt(inputs)) for _ in range(inputs)] for _ in range(outputs)]
        self.biases = [0.0] * outputs
        self.inputs = self.outputs = None

    def forward(self, inputs):
        self.inputs = inputs
        self.outputs = [math.tanh(dot(row, inputs) + bias) for row, bias in zip(self.weights, self.biases)]
        return self.outputs

    def backward(self, errors, rate):
        deltas = [error * (1 - out**2) for error, out in zip(errors, self.outputs)]
        earlier = [dot(column, deltas) for column in zip(*self.weights)]
        for i, delta in enumerate(deltas):
            row = self.weights[i]
            for j, value in enumerate(self.inputs):
                row[j] -= rate * delta * value
            self.biases[i] -= rate * delta
        return earlier


def spirals(count):
    for i in range(count):
        label, t = i % 2, i / count
        angle = 7 * t + math.pi * label
        yield [t * math.cos(angle), t * math.sin(angle)], 2.0 * label - 1


random.seed(3)
layers = [Layer(2, 24), Layer(24, 24), Layer(24, 1)]
samples = list(spirals(200))
for epoch in range(81):
    random.shuffle(samples)
    loss = 0
    for point, target in samples:
        signal = point
        for layer in layers:
            signal = layer.forward(signal)
        errors = [signal[0] - target]
        loss += errors[0] ** 2
        for layer in reversed(layers):
            errors = layer.backward(errors, 0.01)
    if epoch % 20 == 0:
        print(epoch, f"{loss / len(samples):.6f}")
