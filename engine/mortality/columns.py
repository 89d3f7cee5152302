"""The columns of a pension or annuity extract, in its two layouts: dates, or ages."""

from engine.reading.spec import Column

# In the order of each column's codes below, so that a position means the same in both.
SEXES = ("female", "male")
FEMALE, MALE = range(2)
STATUSES = ("alive", "dead", "transferred", "commuted", "other")
ALIVE, DEAD, TRANSFERRED, COMMUTED, OTHER = range(5)

ID = Column(
    "id",
    "Member or policy number",
    "text",
    (
        *("Member No", "Member Number", "Member ID", "Member Ref", "Membership Number"),
        *("Policy No", "Policy Number", "Policy ID", "Policy Ref"),
    ),
)
BIRTH = Column("date_of_birth", "Date of birth", "date", ("DOB", "Birth Date", "Born"))
POSTCODE = Column("postcode", "Postcode", "text", ("Zip", "Zip Code", "Postal Code"))
# Their labels would identify people.
IDENTIFIERS = (ID, BIRTH, POSTCODE)

COLUMNS = (
    ID,
    BIRTH,
    Column("sex", "Sex", "code", ("Gender",), {"female": ("F",), "male": ("M",)}),
    Column(
        "commencement_date",
        "Date the pension began",
        "date",
        ("Date Commenced", "Start Date", "Commencement", "Date of Commencement", "Pension Start Date"),
    ),
    Column(
        "status",
        "Status",
        "code",
        ("Member Status", "Policy Status"),
        {
            "alive": ("In Payment", "In Force"),
            "dead": ("Deceased", "Died"),
            "transferred": ("Transferred Out",),
            "commuted": (),
            "other": (),
        },
    ),
    Column("end_date", "Date the pension ended", "date", ("Date of Exit", "Exit Date", "Date Ended", "Date Ceased")),
    Column("date_of_death", "Date of death", "date", ("DOD", "Death Date")),
    Column("transfer_in_date", "Date transferred in", "date", ("Transfer In", "Date of Transfer In")),
    Column("pension", "Yearly pension", "number", ("Annual Pension", "Pension Amount", "Annual Amount", "Pension pa")),
    POSTCODE,
    Column("date_reported", "Date the death was reported", "date", ("Reported Date", "Date Notified")),
    Column("entry_age", "Age at entry", "number"),
    Column("exit_age", "Age at exit", "number"),
    Column("died", "Died (1 or 0)", "code", (), {"alive": ("0", "no", "false"), "dead": ("1", "yes", "true")}),
)
TITLES = {column.name: column.title.lower() for column in COLUMNS}
