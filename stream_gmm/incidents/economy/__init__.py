"""Watches each flow and item as a whole, and notes the events with which many players depart.

A flow is the events of one type and kind of money. Each flow, and each item within one, is a
series. A movement is a series' departure from its own past, in one measure.
"""
