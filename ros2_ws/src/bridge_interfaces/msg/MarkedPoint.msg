# Generated from bridge/contract by `python -m bridge.ros.generate`. Do not edit.

string id
float64[] position
float64[] normal
float64 uncertainty
