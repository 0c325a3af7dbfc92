"""What stands in place of each kind of personal data."""

MASKS = {
    "email": "[EMAIL]",
    "phone": "[PHONE]",
    "card": "[CARD]",
    "resident_number": "[RRN]",
    "bank_account": "[ACCOUNT]",
    "passport": "[PASSPORT]",
    "driver_license": "[LICENSE]",
    "ip": "[IP]",
}
