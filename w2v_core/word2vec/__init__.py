"""The textbook: all of word2vec, and nothing else. Read these five files, in this order.

1. `reference`: the whole algorithm in NumPy, one word at a time.
2. `network`: the same model as a torch module.
3. `huffman`: the tree of hierarchical softmax.
4. `loop`: epochs, learning rate decay and the loss curve.
5. `step`: one training step, by autograd.

The other files hold the components: windows, architectures, layers and noise.
"""
