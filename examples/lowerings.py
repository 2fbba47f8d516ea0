"""One class attribute for each lowering. `nilpy explain examples/lowerings.py` shows which, and why."""


class Parcel:
    postage = 3  # never written again, so each instance gets a copy
    sent = 0  # written only through the class, so all instances share one slot
    priority = 1  # written both ways, so a read falls through from instance to class

    def __init__(self, weight):
        self.weight = weight
        Parcel.sent += 1

    def price(self):
        return (self.postage + self.weight) * self.priority


parcels = [Parcel(weight) for weight in range(1, 6)]
parcels[0].priority = 5
Parcel.priority = 2
print(Parcel.sent, "parcels cost", sum(parcel.price() for parcel in parcels))
