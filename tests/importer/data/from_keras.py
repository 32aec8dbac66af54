"""Writes the .onnx files beside it, with TensorFlow 2.21, Keras 3.16 and tf2onnx 1.17."""

from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
import tf2onnx
from keras import layers


def cnn():
    x = keras.Input((30, 30, 3))
    y = layers.Conv2D(8, 3, strides=2, padding="same", use_bias=False)(x)
    y = layers.ReLU(6)(layers.BatchNormalization()(y))
    branch = layers.DepthwiseConv2D(3, padding="same")(y)
    branch = layers.Activation("swish")(layers.BatchNormalization()(branch))
    y = layers.MaxPool2D(2, padding="same")(y + layers.Conv2D(8, 1)(branch))
    y = layers.SeparableConv2D(16, 3, strides=2, padding="same", activation="relu")(y)
    y = layers.Flatten()(layers.AveragePooling2D(3, strides=2, padding="same")(y))
    return keras.Model(x, layers.Dense(10, activation="softmax")(y))


def rnn():
    x = keras.Input((20, 6))
    y = layers.GRU(8)(layers.LSTM(12, return_sequences=True)(x))
    return keras.Model(x, layers.Dense(4)(y))


def export(model, path):
    for weight in model.weights:
        if len(weight.shape) == 1:  # Biases and norms start as zeros and ones.
            weight.assign(weight + np.random.uniform(-0.3, 0.3, weight.shape).astype(np.float32))
    signature = [tf.TensorSpec((1, *model.input_shape[1:]), name="x")]
    function = tf.function(lambda x: {"y": model(x)})
    tf2onnx.convert.from_function(function, signature, output_path=str(path))


keras.utils.set_random_seed(0)
for make in (cnn, rnn):
    export(make(), Path(__file__).with_name(f"keras_{make.__name__}.onnx"))
