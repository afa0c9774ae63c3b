# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The kernel's own drivers for the devices that jobs.py gives the guest.
. /guest/clean.sh

arrives() {
	ping -q -c 5 -i 0.05 -s 1200 -W 1 10.9.0.255 || true
	grep -q '....' /sys/bus/*/drivers/"$1"/*/net/*/statistics/rx_bytes
}

# The two cards of a driver are wired together, and what arrives stays in deaf's sockets.
cards() {
	local card
	killall deaf || true
	soon deaf
	for card in $(find /sys/bus/*/drivers/"$1"/*/net -name 'eth*' -maxdepth 1 | sed 's|.*/||'); do
		ip link set "$card" up
	done
	ip addr add 10.9.0.1/24 dev "$card"
	soon arrives "$1"
}

blocks_of() {
	[ -b "/dev/$1" ] && blocks "/dev/$1"
}

scsi_disk() {
	blocks_of "$(find /sys/bus/*/drivers/"$1"/*/ -name 'sd?' | sed 's|.*/||')"
}

usb_has() {
	grep -q "$1" /sys/bus/usb/devices/*/product
}

sound() {
	soon grep "$1" /proc/asound/cards
	cat /proc/asound/card*/pcm0p/info
}

use_e1000e() { cards e1000e; }
use_igb() { cards igb; }
use_virtio_net() { cards virtio_net; }
use_pcnet32() { cards pcnet32; }
use_nvme() { soon blocks_of nvme0n1; }
use_usb_storage() { soon scsi_disk usb-storage; }
use_megaraid_sas() { soon scsi_disk megaraid_sas; }
use_xhci_pci() { soon usb_has HARDDRIVE; }
use_uhci_hcd() { soon usb_has UHCI; }
use_snd_hda_intel() { sound HDA-Intel; }
use_snd_ens1370() { sound ENS1370; }
use_bochs() { dd if=/dev/zero of=/dev/fb0 bs=4k count=16; }
use_i2c_i801() { grep I801 /sys/bus/i2c/devices/*/name; }
use_virtio_balloon() { ls /sys/bus/virtio/drivers/virtio_balloon/virtio*/; }
use_virtio_rng() { dd if=/dev/hwrng of=/dev/null bs=16 count=1; }
use_ehci_pci() { soon usb_has EHCI; }
use_mptsas() { soon scsi_disk mptsas; }
use_snd_intel8x0() { sound ICH; }
use_virtio_console() { soon sh -c "ls /dev/vport*"; }
use_virtio_input() { grep 'Virtio Keyboard' /proc/bus/input/devices; }
use_uas() { soon scsi_disk uas; }
use_snd_usb_audio() { sound USB-Audio; }

all_are_clean "$@"
