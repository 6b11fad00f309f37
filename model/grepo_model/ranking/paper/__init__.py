"""The network's input as the GREPO paper builds it: few features, and a subgraph around anchors."""
