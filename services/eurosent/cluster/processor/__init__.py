"""The processor: a Faust app that scores posts. Only this package imports Faust."""
