"""Fine-tuning a model into a judge, and measuring what that gained."""
