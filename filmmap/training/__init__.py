"""Training. The modules that import torch are loaded only when a model is trained."""
