"""Pure computation: text to tokens to sREM to assignments."""
